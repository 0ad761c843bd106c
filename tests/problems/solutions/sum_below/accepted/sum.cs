long SumBelow(long[] values, long bound) => values.Where(value => value < bound).Sum();
