select day::varchar as what, count(*) as n from visits group by day
union all select word, n from words where n > 1
order by what
