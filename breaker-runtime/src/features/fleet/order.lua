-- Gives an order to the whole fleet.

store_order(math.max(now, order.version + 1), ARGV[3])
