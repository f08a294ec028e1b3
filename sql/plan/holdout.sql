-- Whether each chosen transaction is held out. `place` counts a group's from its latest, in the given order.
SELECT tid, group_id, time, {is_later} AS is_later
FROM (
    SELECT
        *,
        row_number() OVER (PARTITION BY group_id ORDER BY {latest_first}) AS place,
        count(*) OVER (PARTITION BY group_id) AS total
    FROM ({transactions})
)
