-- How shop.db was made: sqlite3 shop.db <shop.sql
pragma page_size = 512;
create table orders (id integer primary key, status text, total decimal(9,2), updated_at text not null);
create index orders_by_time on orders (updated_at, id);
insert into orders values
  (1, 'shipped', 19.90, '2026-03-03 10:15:00.250'),
  (2, 'paid', 5.00, '2026-03-02 09:00:00.000'),
  (3, 'paid', 120.35, '2026-03-02 09:00:00.000');
