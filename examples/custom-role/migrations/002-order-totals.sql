ALTER TABLE orders ALTER COLUMN total TYPE numeric(12, 2);
CREATE INDEX orders_by_customer ON orders (customer_id);
