-- The keys that put `group_values` in the order in which people expect them: months as in the calendar, 9 before 10,
-- and no value last.
[
    coalesce(regexp_replace(regexp_replace(
        coalesce(strftime(try_strptime(part, ['%b', '%B', '%b %Y', '%B %Y', '%b-%Y', '%m/%Y', '%m-%Y']), '%Y-%m'), part),
        '\d+', '0000000000000000000\0', 'g'), '0*(\d{20})', '\1', 'g'), chr(1114111))
    FOR part IN json_extract_string(group_values, '$.*')
],
group_values
