import numpy  # noqa: F401 (it loads the library whose threads are counted)

from samestory.cores import serial_products


def test_numpy_gets_its_threads_back_when_the_last_user_leaves():
    libraries = serial_products._libraries

    def threads():
        return {one["num_threads"] for one in libraries.info()}

    with libraries.limit(limits=2):
        with serial_products:
            with serial_products:
                assert threads() == {1}
            assert threads() == {1}
        assert threads() == {2}
