from formats.conftest import read  # noqa: F401
