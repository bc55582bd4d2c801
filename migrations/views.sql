-- The documented views. Each has user_id; `hitherto sql` narrows them to one user.

CREATE VIEW public.records AS
SELECT u.name AS user_id, r.id, r.external_id, r.kind, r.source, r.thread,
       coalesce(nullif(r.author_name, ''), r.author_address) AS author, r.author_address, r.by_owner, r.at,
       r.title, r.text, r.quoted, r.signature, r.participants, r.details, r.origins
FROM store.records r JOIN store.users u ON u.id = r.owner;

CREATE VIEW public.claims AS
SELECT u.name AS user_id, c.attribute, c.value, c.stance, c.quote, c.at, c.starts, c.ends, c.basis, c.confidence,
       c.record_id, r.external_id, r.source
FROM store.claims c
JOIN store.records r ON (r.owner, r.id) = (c.owner, c.record_id)
JOIN store.users u ON u.id = c.owner
WHERE c.basis <> 'confirmation';

CREATE VIEW public.facts AS
SELECT u.name AS user_id, f.id, f.attribute, f.value, f.status, f.valid_from, f.valid_to, f.created_at, f.updated_at,
       f.disputed, f.evidence, f.history
FROM store.facts f JOIN store.users u ON u.id = f.owner;

CREATE VIEW public.questions AS
SELECT u.name AS user_id, q.id, q.rank, q.kind, q.attribute, q.text, q.fact_ids
FROM store.questions q JOIN store.users u ON u.id = q.owner;

-- Each way of naming something, with its records and its entity. People are tied by a full name or an address, never by
-- likeness. An address ties nobody if it sends under unrelated full names, as a list or a notification service does.
CREATE VIEW store.spellings AS
SELECT u.id AS owner, tied.*
FROM store.users u, LATERAL (
    WITH spelt AS (
        SELECT m.kind, m.key, m.address, m.name, min(m.within) AS within, array_agg(m.record_id) AS record_ids,
               min(r.at) AS first_seen, max(r.at) AS last_seen
        FROM store.mentions m JOIN store.records r ON (r.owner, r.id) = (m.owner, m.record_id)
        WHERE m.owner = u.id
        GROUP BY m.kind, m.key, m.address, m.name
    ), named AS (
        SELECT DISTINCT address, key FROM spelt WHERE address <> '' AND key LIKE '% %'
    ), addresses AS (
        SELECT address, min(key) AS entity, array_agg(key) AS keys FROM named GROUP BY address HAVING count(*) <= 3
    ), personal AS (
        SELECT * FROM addresses
        WHERE NOT EXISTS (SELECT FROM unnest(keys) k WHERE NOT string_to_array(k, ' ') && string_to_array(entity, ' '))
    ), names AS (
        SELECT key, min(entity) AS entity FROM personal, unnest(keys) AS key GROUP BY key
    )
    SELECT s.*, coalesce(
        by_name.entity, CASE WHEN s.key LIKE '% %' OR s.address = '' THEN s.key END, by_address.entity, s.address
    ) AS entity
    FROM spelt s
    LEFT JOIN names by_name ON s.kind = 'person' AND by_name.key = s.key
    LEFT JOIN personal ON personal.address = s.address
    LEFT JOIN names by_address ON by_address.key = personal.entity
) tied;

CREATE VIEW public.entities AS
SELECT u.name AS user_id, e.*
FROM store.users u, LATERAL (
    WITH own AS (
        SELECT *, sum(cardinality(record_ids)) OVER (PARTITION BY kind, entity, name) AS uses,
               count(*) OVER (PARTITION BY kind, entity) AS ways
        FROM store.spellings WHERE owner = u.id
    ), overlapping AS (  -- one record can name it in two ways
        SELECT kind, entity, count(DISTINCT id) AS records FROM own, unnest(record_ids) id WHERE ways > 1 GROUP BY 1, 2
    )
    SELECT kind, (array_agg(name ORDER BY name LIKE '% %' AND kind = 'person' DESC, uses DESC, name))[1] AS name,
           array_agg(DISTINCT name) AS aliases, array_remove(array_agg(DISTINCT address), '') AS addresses,
           min(within) AS within, coalesce(min(records), min(uses)) AS mentions, min(first_seen) AS first_seen,
           max(last_seen) AS last_seen, entity AS key
    FROM own LEFT JOIN overlapping USING (kind, entity)
    GROUP BY kind, entity
) e;

CREATE VIEW public.profiles AS
SELECT u.name AS user_id, p.version, p.at, p.text
FROM store.profiles p JOIN store.users u ON u.id = p.owner;

CREATE VIEW store.account_status AS
SELECT a.owner, a.name, a.kind, a.last_success, CASE WHEN a.not_before > now() THEN a.not_before END AS retry_at,
       (SELECT count(DISTINCT h.record_id) FROM store.holdings h JOIN store.entries e ON e.number = h.entry
        WHERE e.account = a.id) AS records,
       w.waiting, w.waiting * a.seconds_per_entry AS seconds_left,
       CASE WHEN a.paused THEN 'paused'
            WHEN a.needs_person OR a.missing > 0 OR w.failing > 0 OR a.failures > 40 THEN 'needs you'
            WHEN a.not_before > now() THEN 'waiting'
            WHEN a.last_success IS NULL OR w.waiting > 0 THEN 'syncing'
            ELSE 'ok' END AS state,
       CASE WHEN a.needs_person THEN a.error || ' (`hitherto connect ' || a.kind || '` or `hitherto sources resume`)'
            WHEN a.missing > 0 THEN a.missing || ' records are no longer listed upstream. Decide with '
                 || '`hitherto sources remove-missing` or `keep-missing`'
            WHEN a.error IS NOT NULL THEN a.error || '; it is tried again by itself'
            WHEN a.failures > 40 THEN 'it is throttled every time, or its worker dies; see the workers'' log'
            WHEN w.failing > 0 THEN w.failing || ' item(s) keep failing, and are tried less and less often. '
                 || '`hitherto rejected --retry` tries them now' END AS error
FROM store.accounts a, LATERAL (
    SELECT count(*) AS waiting, count(*) FILTER (WHERE attempts > 5) AS failing
    FROM store.entries WHERE account = a.id AND wanted AND absence IS NULL
) w;

CREATE VIEW store.source_status AS
SELECT i.owner, i.source, i.at AS last_success, r.records, r.by_owner, r.oldest, r.newest
FROM store.imports i, LATERAL (
    SELECT count(*) AS records, count(*) FILTER (WHERE by_owner) AS by_owner, min(at) AS oldest, max(at) AS newest
    FROM store.records WHERE (owner, source) = (i.owner, i.source)
) r;

-- A row for each kind of record and for each live account. The last two columns are the same in all of a user's rows.
CREATE VIEW public.sync_status AS
SELECT u.name AS user_id, s.*,
       (SELECT coalesce(jsonb_object_agg(stage, count), '{}')
        FROM (SELECT stage, count(*) FROM store.pending WHERE owner = u.id GROUP BY stage) p) AS backlog,
       (SELECT count(*) = 3 FROM store.heartbeats WHERE alive_until > now()) AS workers_alive
FROM store.users u, LATERAL (
    SELECT source, last_success, records, by_owner, oldest, newest, NULL AS state, NULL AS error, NULL::bigint AS waiting
    FROM store.source_status WHERE owner = u.id
    UNION ALL
    SELECT name, last_success, records, NULL, NULL, NULL, state, error, waiting
    FROM store.account_status WHERE owner = u.id
) s;
