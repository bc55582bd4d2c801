-- The latest threads, of one entity if it is given, each with a sample of its latest text.
WITH chosen AS (
    SELECT source, thread, max(at) AS last FROM (
        (SELECT source, thread, at FROM store.records
         WHERE owner = :owner AND CAST(:entity AS text) IS NULL AND kind <> 'event' ORDER BY at DESC LIMIT :newest)
        UNION ALL
        SELECT source, thread, at FROM store.records WHERE owner = :owner AND CAST(:entity AS text) IS NOT NULL AND id IN (
            SELECT unnest(record_ids) FROM store.spellings WHERE owner = :owner AND kind = :kind AND entity = :entity
        )
    ) found
    GROUP BY source, thread
    ORDER BY last DESC, source, thread
    LIMIT :count
), latest AS (
    SELECT source, thread, whole.* FROM chosen, LATERAL (
        SELECT count(*) AS records, min(at) AS first, max(at) AS last FROM store.records r
        WHERE (r.owner, r.thread, r.source) = (:owner, chosen.thread, chosen.source)
    ) whole
)
SELECT latest.*, sampled.title, sampled.title || E'\n' || sampled.text AS sample,
       (SELECT text FROM store.summaries s WHERE (s.owner, s.source, s.thread) = (:owner, latest.source, latest.thread)) AS summary
FROM latest, LATERAL (
    SELECT (array_agg(title ORDER BY at))[1] AS title, string_agg(left(text, 1000), E'\n' ORDER BY at) AS text
    FROM (
        SELECT * FROM store.records
        WHERE (owner, thread, source) = (:owner, latest.thread, latest.source) ORDER BY at DESC LIMIT 60
    ) recent
) sampled
ORDER BY last DESC, source, thread
