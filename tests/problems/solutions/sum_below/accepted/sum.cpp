long long sum_below(const vector<long long> &values, long long bound) {
    long long total = 0;
    for (long long value : values) total += value < bound ? value : 0;
    return total;
}
