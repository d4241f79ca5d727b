"""Less work for each of the thousands of gradebooks that the tests open."""

import nbgrader.api
import sqlalchemy

_FIRST = sqlalchemy.create_engine("sqlite://")
_FIRST.connect().close()
_COMPILED = {}


def create_engine(url, **options):
    """SQLAlchemy compiles every statement anew for each engine, unless they share these two."""
    engine = sqlalchemy.create_engine(url, **options)
    if engine.name == "sqlite":
        engine.dialect = _FIRST.dialect
        engine.update_execution_options(compiled_cache=_COMPILED)
    return engine


def do_not_wait_for_the_disk(connection, _):
    """No test's gradebook has to survive a power cut."""
    connection.execute("PRAGMA synchronous = OFF")


def install():
    nbgrader.api.create_engine = create_engine
    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", do_not_wait_for_the_disk)
