-- What the PostgreSQL engine itself needs in a schema. It runs once, before the store's tables are made.

-- The store's format, in one row.
CREATE TABLE corehour_format (
    version bigint NOT NULL
);
INSERT INTO corehour_format VALUES (0);

-- Each session's last commit. If the answer to a COMMIT is lost, this tells whether it took effect.
CREATE TABLE corehour_commits (
    session text PRIMARY KEY,
    number  bigint NOT NULL,
    made_at timestamptz NOT NULL
);
CREATE INDEX ON corehour_commits (made_at);

-- Ids are given as SQLite gives them, so that both engines print the same. A sequence would leave a gap at
-- each rollback. The two functions below are safe because writers take turns.

-- The highest id that unused_id() has given in each table.
CREATE TABLE corehour_counters (
    name text PRIMARY KEY,
    seq  bigint NOT NULL
);

-- One above the highest id in the table, as with SQLite's INTEGER PRIMARY KEY.
CREATE FUNCTION next_id(_table text, _column text) RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE id bigint;
    BEGIN
        EXECUTE format('SELECT coalesce(max(%I), 0) + 1 FROM %I', _column, _table) INTO id;
        RETURN id;
    END
$$;

-- One above the highest id that the table has ever had, as with SQLite's AUTOINCREMENT.
CREATE FUNCTION unused_id(_table text, _column text) RETURNS bigint LANGUAGE sql AS $$
    INSERT INTO corehour_counters VALUES (_table, next_id(_table, _column))
    ON CONFLICT (name) DO UPDATE SET seq = greatest(corehour_counters.seq + 1, excluded.seq)
    RETURNING seq
$$;

-- True unless byte n of the marks is there and is zero.
CREATE FUNCTION is_marked(marks bytea, n bigint) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN n >= 0 AND n < length(marks) THEN get_byte(marks, n::int) <> 0 ELSE true END
$$;

-- A trigger that fails with its argument as the message.
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        RAISE EXCEPTION '%', TG_ARGV[0];
    END
$$;
