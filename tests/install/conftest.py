from tests.notify.conftest import program as program
from tests.notify.conftest import serve as serve
