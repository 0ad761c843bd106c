static Object[] rowSoftmax(double[][] x, double temperature) {
    long[] winners = new long[x.length];
    for (int i = 0; i < x.length; i++) {
        double[] row = x[i];
        for (int j = 0; j < row.length; j++) if (row[j] > row[(int) winners[i]]) winners[i] = j;
        double top = row[(int) winners[i]], sum = 0;
        for (int j = 0; j < row.length; j++) sum += row[j] = Math.exp((row[j] - top) / temperature);
        for (int j = 0; j < row.length; j++) row[j] /= sum;
    }
    return new Object[] {x, winners};
}
