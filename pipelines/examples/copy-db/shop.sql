-- How shop.db was made: sqlite3 shop.db <shop.sql
pragma page_size = 512;
create table customers (id integer primary key, name text not null, password_hash text);
create table orders (id integer primary key, customer integer references customers, total decimal(9,2), updated_at text not null);
create index orders_by_time on orders (updated_at);
create table items (of_order integer not null references orders, sku text not null, amount integer, primary key (of_order, sku));
create table tmp_import (line text);
insert into customers values (1, 'Ada', 'x1'), (2, 'Grace', 'x2');
insert into orders values
  (1, 1, 19.90, '2026-03-02T09:00:00Z'),
  (2, 2, 120.35, '2026-03-03T10:15:00Z');
insert into items values (1, 'tea', 2), (2, 'kettle', 1), (2, 'tea', 1);
