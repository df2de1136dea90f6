"""A scratch PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import create_engine

from evaldesk.services.workspace import Workspace, administration
from evaldesk.store.migrations import upgrade
from tests.support.app_server import free_port

PASSWORD = "test-pass/word"
MEMBERS = ("analyst", "someone-else")


class Postgres:
    def __init__(self):
        self._psycopg = pytest.importorskip("psycopg")
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")) or [shutil.which("pg_ctl")]
        if not found[-1]:
            pytest.skip("PostgreSQL is not installed")
        self._control, self._folder, self.port, self._names = found[-1], Path(tempfile.mkdtemp()), free_port(), count()
        (self._folder / "password").write_text(PASSWORD)
        # It refuses to run as root.
        self._account = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
        if self._account:
            shutil.chown(self._folder, **self._account)
        self.control("init", "-o", f"-U root --pwfile={self._folder}/password -A md5 -E UTF8 --locale=C -N")
        self.start()
        for login in ("admin", *MEMBERS, "outsider"):
            self.sql("root", "postgres", f"CREATE ROLE \"{login}\" LOGIN PASSWORD '{PASSWORD}'")

    def control(self, *arguments):
        command = [self._control, "-D", self._folder / "data", "-l", self._folder / "log", *arguments]
        subprocess.run(command, check=True, cwd=self._folder, stdout=subprocess.DEVNULL, **self._account)

    def start(self):
        self.control("start", "-o", f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c max_connections=200")

    def remove(self):
        self.control("stop", "-m", "immediate")
        shutil.rmtree(self._folder)

    def url(self, login, database):
        return f"postgresql://{login}:{PASSWORD.replace('/', '%2F')}@127.0.0.1:{self.port}/{database}"

    def sql(self, login, database, statement):
        """The rows of a query, or the number that a change touched."""
        with self._psycopg.connect(self.url(login, database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else cursor.rowcount

    def new_workspace(self, *statements):
        """Returns the name of its database. The administrator runs the statements first."""
        name = self._new_database()
        for statement in statements:
            self.sql("admin", name, statement)
        self._set_up(name)
        return name

    def workspace_from(self, tables, source):
        """Holds the rows of a workspace file in format 0001, and is then brought up to date. Returns its URL."""
        name = self._new_database()
        engine = create_engine(self.url("admin", name).replace("postgresql:", "postgresql+psycopg:"))
        with engine.begin() as connection:
            upgrade(connection, "0001")
            for table in tables:
                connection.execute(table.delete())
                for row in source.execute(table.select()).mappings():
                    connection.execute(table.insert().values({k: v for k, v in row.items() if v is not None}))
        engine.dispose()
        self._set_up(name)
        return self.url("analyst", name)

    def _new_database(self):
        name = f"team{next(self._names)}"
        self.sql("root", "postgres", f"CREATE DATABASE {name} OWNER admin")
        return name

    def _set_up(self, name):
        administration.initialize(self.url("admin", name))
        admin = Workspace(self.url("admin", name))
        for login in MEMBERS:
            administration.add_member(admin, login)
        admin.close()
