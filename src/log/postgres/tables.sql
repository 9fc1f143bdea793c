-- A log's tables. The two steps of a write are functions, because the server keeps their plans
-- whichever connection a pooler hands out. Those plans must use the index even if they were made
-- while the tables were empty.

-- One row: where the chain ends. While a backup runs, its old versions pile up. With this key the
-- newest is found without passing them.
CREATE TABLE {schema}.log_head (
    version integer NOT NULL,
    lines bigint PRIMARY KEY,
    entries bigint NOT NULL,
    hash bytea NOT NULL
);
INSERT INTO {schema}.log_head VALUES ({version}, 0, 0, decode(repeat('00', 32), 'hex'));

-- Bytes, so that no encoding can change them. Compressing a line would cost more than storing it.
CREATE TABLE {schema}.log_lines (number bigint PRIMARY KEY, line bytea NOT NULL)
    WITH (toast_tuple_target = 8160);

-- These two follow from the lines.
CREATE TABLE {schema}.log_marks (key bytea PRIMARY KEY, entry bigint NOT NULL, at bigint NOT NULL);
CREATE TABLE {schema}.log_holds (entry bigint PRIMARY KEY, line bytea NOT NULL);

-- A missing line breaks the chain, but a missing mark would show only as a second permit.
CREATE FUNCTION {schema}.log_keep_marks() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    RAISE 'these rows keep an action from being permitted twice, and must stay';
END $$;
CREATE TRIGGER keep BEFORE DELETE OR TRUNCATE OR UPDATE OF key ON {schema}.log_marks
    EXECUTE FUNCTION {schema}.log_keep_marks();

-- Takes the lock until the transaction ends. Returns the head, the end of the line that the caller
-- saw last, and the marks in these ranges.
CREATE FUNCTION {schema}.log_lock(
    wait_ms bigint, idle_ms bigint, seen bigint, starts bytea[], ends bytea[]
) RETURNS TABLE (
    version integer, lines bigint, entries bigint, hash bytea,
    seal bytea, mark_keys bytea[], mark_entries bigint[], mark_ats bigint[]
) LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan
AS $$ BEGIN
    PERFORM set_config('lock_timeout', wait_ms::text, true),
        set_config('idle_in_transaction_session_timeout', idle_ms::text, true),
        pg_advisory_xact_lock({lock}, '{schema}.log_head'::regclass::oid::integer);
    RETURN QUERY SELECT h.version, h.lines, h.entries, h.hash,
        (SELECT substr(l.line, length(l.line) - 127) FROM {schema}.log_lines l
            WHERE l.number = seen AND seen < h.lines),
        f.keys, f.entries, f.ats
    FROM (SELECT * FROM {schema}.log_head o ORDER BY o.lines DESC LIMIT 1) h, (
        SELECT coalesce(array_agg(m.key), '{}') AS keys, coalesce(array_agg(m.entry), '{}') AS entries,
            coalesce(array_agg(m.at), '{}') AS ats
        FROM (SELECT unnest(starts) AS low, unnest(ends) AS high) r,
            LATERAL (SELECT * FROM {schema}.log_marks WHERE key >= r.low AND key < r.high OFFSET 0) m
    ) f;
END $$;

-- Appends, if the lock is free or the caller's, the chain ends at old_hash, and these ranges hold
-- as many marks as expected. Returns whether it did. A hold without a line has been reviewed.
CREATE FUNCTION {schema}.log_append(
    old_lines bigint, old_hash bytea, starts bytea[], ends bytea[], expected bigint,
    new_lines bytea[], new_entries bigint, new_hash bytea,
    mark_keys bytea[], mark_entries bigint[], mark_ats bigint[],
    hold_entries bigint[], hold_lines bytea[]
) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan
AS $$ BEGIN
    IF NOT pg_try_advisory_xact_lock({lock}, '{schema}.log_head'::regclass::oid::integer) THEN
        RETURN false;
    END IF;
    UPDATE {schema}.log_head
    SET lines = lines + cardinality(new_lines), entries = new_entries, hash = new_hash
    WHERE version = {version} AND lines = old_lines AND hash = old_hash AND expected = (
        SELECT count(*) FROM (SELECT unnest(starts) AS low, unnest(ends) AS high) r,
            LATERAL (SELECT FROM {schema}.log_marks WHERE key >= r.low AND key < r.high OFFSET 0) m
    );
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    -- Whatever the server's default is, a commit must be durable before it is reported.
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    INSERT INTO {schema}.log_lines
        SELECT old_lines + generate_series(1, cardinality(new_lines)), unnest(new_lines);
    INSERT INTO {schema}.log_marks SELECT unnest(mark_keys), unnest(mark_entries), unnest(mark_ats)
        ON CONFLICT (key) DO UPDATE SET entry = excluded.entry, at = excluded.at;
    IF cardinality(hold_entries) > 0 THEN
        DELETE FROM {schema}.log_holds WHERE entry = ANY (hold_entries);
        INSERT INTO {schema}.log_holds
            SELECT * FROM (SELECT unnest(hold_entries), unnest(hold_lines) AS line) h WHERE line IS NOT NULL;
    END IF;
    RETURN true;
END $$;
