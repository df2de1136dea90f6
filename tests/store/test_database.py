import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from evaldesk.domain.errors import StorageError
from evaldesk.store.file_database import FileDatabase
from evaldesk.store.tables import SCHEMA_VERSION, metadata


def test_the_migrations_build_the_declared_schema(workspace):
    with workspace.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == SCHEMA_VERSION


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "newer version"),
        ("DROP TABLE alembic_version", "another program's"),
    ],
)
@pytest.mark.database("file")
def test_a_database_that_is_not_ours_to_change_is_refused_untouched(workspace, statement, reason):
    with workspace.database.writing() as connection:
        connection.exec_driver_sql(statement)
    workspace.close()
    before = workspace.database.path.read_bytes()
    with pytest.raises(StorageError, match=reason):
        FileDatabase(workspace.database.path)
    assert workspace.database.path.read_bytes() == before
