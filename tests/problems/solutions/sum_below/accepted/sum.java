long sumBelow(long[] values, long bound) {
    return Arrays.stream(values).filter(value -> value < bound).sum();
}
