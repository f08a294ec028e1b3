"""Sources whose columns have types: Parquet, tables and queries in the same database, and data frames."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple
from urllib.parse import unquote

import duckdb
import pyarrow as pa

from skybasket.common.errors import InputError
from skybasket.common.sqltext import identifier, literal, name_parts
from skybasket.loading.dates import dated_types
from skybasket.loading.sources import s3
from skybasket.loading.sources.base import SOUND, File, Reading, Source, Want, cell_text, was_number
from skybasket.loading.sources.window import narrow
from skybasket.store.session import Session

NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def _is_wide(field: Any) -> bool:
    return pa.types.is_decimal256(field.type)


def _as_read(schema: Any) -> Any:
    return pa.schema([field.with_type(pa.string()) if _is_wide(field) else field for field in schema])


def _narrowed(batch: Any) -> Any:
    """With decimals of over 38 digits as text. DuckDB would round them to floats, which merges ids."""
    import pyarrow.compute as pc

    zeros = r"^(-?\d+)\.0+$|^(-?\d+\.\d*[1-9])0+$|^(0)E-\d+$"
    columns = [
        pc.replace_substring_regex(column.cast(pa.string()), zeros, r"\1\2\3") if _is_wide(field) else column
        for field, column in zip(batch.schema, batch.columns, strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=_as_read(batch.schema))


def _on_the_wall(cell: str, kind: Any, want: Want) -> str:
    """SQL for a moment as clocks showed it in its column's own zone, which DuckDB would forget."""
    if want.use != "any" or not (zone := getattr(kind, "tz", None)):
        return cell
    if offset := re.fullmatch(r"([-+])(\d\d):?(\d\d)?", zone):
        sign, hours, minutes = offset.groups("0")
        return f"timezone('UTC', {cell}) {sign} INTERVAL {60 * int(hours) + int(minutes)} MINUTE"
    return f"timezone({literal(zone)}, {cell})"


class InDuckDB(NamedTuple):
    session: Session

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """By way of Arrow, since DuckDB itself would need pytz for a time with a zone."""
        return list(zip(*(column.to_pylist() for column in self.session.arrow(sql).columns), strict=True))

    def literal(self, value: Any) -> str:
        return str(value) if isinstance(value, int) else literal(str(value))

    def first_value(self, field: str, relation: str) -> Any:
        rows = self.rows(f"SELECT {field} FROM {relation} WHERE {field} IS NOT NULL LIMIT 1")
        return rows[0][0] if rows else None


class Typed(Source):
    is_text = False
    implies_point = True
    arrow_types: Mapping[str, Any] = MappingProxyType({})  # By column.

    def _pick(self, session: Session, relation: str, wants: Sequence[Want], line: str = "row_number() OVER ()") -> str:
        if self.wanted:
            self.narrowed = narrow(InDuckDB(session), relation, list(map(identifier, self.columns)), self.wanted)
            relation = self.narrowed.relation if self.narrowed else relation
        names = [self.columns[want.position] for want in wants]
        columns = (
            f"{_on_the_wall(identifier(name), self.arrow_types.get(name), want)} AS c{index}"
            for index, (name, want) in enumerate(zip(names, wants, strict=True))
        )
        return f"SELECT {line} AS line, {SOUND}, {', '.join(columns)} FROM {relation}"


class Parquet(Typed):
    """One file, or a folder's. Folders named `key=value` below it give columns that the files lack."""

    is_columnar = True

    def __init__(self, files: Sequence[File], reading: Reading, folder: str | None = None) -> None:
        import pyarrow.parquet

        self.name, self.origin = (folder, s3.located(folder)) if folder else (files[0].name, files[0].origin)
        self.digest = hashlib.sha256(repr([(file.origin, file.digest) for file in files]).encode()).hexdigest()
        self.files = [self.origin] if folder and not s3.is_s3(folder) else files[0].paths
        self.paths = [str(file.path.resolve()) for file in files]
        names: dict[str, str] = {}
        self.reading, self.schemas = reading, []
        self.first_lines = [1]
        for file in files:
            try:
                with pa.OSFile(str(file.path)) as stream:
                    metadata = pyarrow.parquet.read_metadata(stream)
            except (pa.ArrowException, OSError) as error:
                raise InputError(f"{file.name} is a damaged Parquet file ({error}). Export it again.") from None
            self.schemas.append(metadata.schema.to_arrow_schema())
            names = {name.lower(): name for name in self.schemas[-1].names} | names
            self.first_lines.append(self.first_lines[-1] + metadata.num_rows)
        folders = [Path(file.name).relative_to(folder).parent.parts if folder else () for file in files]
        self.parts = [dict(part.split("=", 1) for part in parts if "=" in part[1:]) for parts in folders]
        self.keys = sorted({key for parts in self.parts for key in parts if key.lower() not in names})
        self.columns = [*names.values(), *self.keys]
        self.arrow_types = {field.name: field.type for schema in self.schemas for field in schema}
        self.dates = dated_types(map(self.arrow_types.get, self.columns))

    def fetch(self, wants: Sequence[Want]) -> None:
        import pyarrow.parquet as pq

        wanted = {self.columns[want.position].lower() for want in wants}
        for index, schema in enumerate(self.schemas):
            if any(_is_wide(field) and field.name.lower() in wanted for field in schema):
                copy = str(self.reading.new_path())
                with pa.OSFile(self.paths[index]) as file, pq.ParquetWriter(copy, _as_read(schema)) as writer:
                    for batch in pq.ParquetFile(file).iter_batches():
                        writer.write_batch(_narrowed(batch))
                self.paths[index] = copy

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        paths = [literal(self.reading.as_pattern(Path(path))) for path in self.paths]
        scan = "read_parquet([{}], hive_partitioning = false, union_by_name = true)".format
        places = "file_index::BIGINT + 1 AS skybasket_file, file_row_number AS skybasket_row"
        rows = f"SELECT *, {places} FROM {scan(', '.join(paths))}"
        if {"file_index", "file_row_number"} & set(map(str.lower, self.columns)):  # These hide DuckDB's own.
            rows = " UNION ALL BY NAME ".join(
                f"SELECT *, {number} AS skybasket_file, row_number() OVER () - 1 AS skybasket_row FROM {scan(path)}"
                for number, path in enumerate(paths, 1)
            )
        extra = [f"{self.first_lines}[skybasket_file] + skybasket_row AS skybasket_line"]
        for key in self.keys:
            values = ", ".join(literal(unquote(parts.get(key, ""))) for parts in self.parts)
            extra.append(f"nullif(nullif([{values}][skybasket_file], ''), '{NO_VALUE}') AS {identifier(key)}")
        return self._pick(session, f"(SELECT *, {', '.join(extra)} FROM ({rows}))", wants, "skybasket_line")


class Query(Typed):
    """A table or a query in the database itself."""

    def __init__(self, session: Session, table: str | None, query: str | None) -> None:
        self.name = self.origin = f"table {table}" if table else "query"
        sql = f"FROM {identifier(*name_parts(table))}" if table else str(query)
        try:
            statements = duckdb.extract_statements(sql)
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise InputError("--query must be one SELECT statement.")
            self.relation = f"query({literal(sql)})"
            types = session.types(f"FROM {self.relation}")
        except duckdb.Error as error:
            raise InputError(f"Cannot read the {self.name}: {str(error).partition('LINE 1')[0].strip()}") from None
        self.columns = list(types)
        self.dates = dated_types(types.values())

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        return self._pick(session, self.relation, wants)


class Frame(Typed):
    """A pandas or Polars frame, an Arrow table or stream, or a DuckDB relation."""

    def __init__(self, frame: Any, reading: Reading) -> None:
        self.name = self.origin = type(frame).__name__
        if reading.shape == "matrix" and hasattr(frame, "iloc"):  # A pivot has its orders in the index.
            frame = frame.set_axis(frame.columns.get_level_values(-1).astype(str), axis=1)
            if all(frame.index.names):
                self.index_columns = frame.index.nlevels
                frame = frame.copy().reset_index(allow_duplicates=True)
        self.frame, self.path, self.reading = frame, reading.new_path(), reading
        is_arrow = isinstance(getattr(frame, "schema", None), pa.Schema)
        self.columns = [str(name) for name in (frame.schema.names if is_arrow else frame.columns)]
        self.dates = dated_types(frame.schema.types if is_arrow else getattr(frame, "dtypes", ()))

    def fetch(self, wants: Sequence[Want]) -> None:
        """Copy the columns to a file: a relation cannot be streamed into the connection that it runs on."""
        frame, positions, names = self.frame, [want.position for want in wants], _staged_names(wants)
        try:
            if isinstance(frame, pa.RecordBatchReader):
                frame = _kept_on_disk(frame, self.reading)
            if hasattr(frame, "iloc"):  # In pandas, one column may mix numbers and text.
                columns: dict[str, Any] = {}
                for name, want in zip(names, wants, strict=True):
                    columns |= _from_pandas(frame.iloc[:, want.position], name, want)
                frame, names, positions = pa.table(columns), list(columns), list(range(len(columns)))
            self._write(pa.RecordBatchReader.from_stream(frame), positions, names)
        except (pa.ArrowException, duckdb.Error) as error:
            raise InputError(f"Cannot read the {self.name}: {error}") from None

    def _write(self, reader: Any, positions: Sequence[int], names: Sequence[str]) -> None:
        schema = pa.schema([(name, reader.schema.field(at).type) for name, at in zip(names, positions, strict=True)])
        with pa.ipc.new_stream(str(self.path), _as_read(schema)) as writer:
            for batch in reader:
                picked = [batch.column(at) for at in positions]
                writer.write_batch(_narrowed(pa.RecordBatch.from_arrays(picked, schema=schema)))

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        reader = pa.ipc.open_stream(pa.OSFile(str(self.path)))
        of = {f"c{index}": want for index, want in enumerate(wants)}
        cells = ", ".join(
            f"{_on_the_wall(one.name, one.type, of[one.name.removesuffix('_typed')])} AS {one.name}"
            for one in reader.schema
        )
        return f"SELECT row_number() OVER () AS line, {SOUND}, {cells} FROM {session.stream(reader.schema, reader)}"


class Scanned(Frame):
    """A table that another library reads. `scan` gives an Arrow stream of the named columns."""

    def __init__(self, name: str, schema: Any, scan: Callable[[list[str]], Any], reading: Reading) -> None:
        super().__init__(schema.empty_table(), reading)
        self.name = self.origin = name
        self.scan = scan

    def fetch(self, wants: Sequence[Want]) -> None:
        names = [self.columns[want.position] for want in wants]
        self.reading.progress(f"Reading {self.name}", None)
        reader = pa.RecordBatchReader.from_stream(self.scan(list(dict.fromkeys(names))))
        self._write(reader, [reader.schema.names.index(name) for name in names], _staged_names(wants))


def _staged_names(wants: Sequence[Want]) -> list[str]:
    return [f"c{index}" for index in range(len(wants))]


def _kept_on_disk(stream: Any, reading: Reading) -> Any:
    """A stream can be read only once, and a load that has a question reads again for each answer that it tries."""
    path = reading.folder / f"stream-{id(stream)}"
    if not path.exists():
        with pa.ipc.new_stream(str(path), stream.schema) as writer:
            for batch in stream:
                writer.write_batch(batch)
    return pa.ipc.open_stream(pa.OSFile(str(path)))


def _from_pandas(column: Any, name: str, want: Want) -> dict[str, Any]:
    if hasattr(column, "sparse"):
        column = column.sparse.to_dense()
    if want.use == "any" and column.dtype.kind not in "biufM":  # Such as periods, or categories.
        column = column.astype(object)
    if column.dtype != object or want.use == "other":
        return {name: pa.array(column, from_pandas=True)}
    values = [None if absent else value for value, absent in zip(column, column.isna(), strict=True)]
    typed = {f"{name}_typed": pa.array(list(map(was_number, values)), pa.bool_())} if want.use == "number" else {}
    return {name: pa.array([cell_text(value, want.use) for value in values], pa.string())} | typed
