static object[] RowSoftmax(double[][] x, double temperature) {
    var powers = x.Select(row => row.Select(p => Math.Exp((p - row.Max()) / temperature)).ToArray());
    return new object[] {
        powers.Select(row => row.Select(p => p / row.Sum()).ToArray()).ToArray(),
        x.Select(row => (long) Array.IndexOf(row, row.Max())).ToArray(),
    };
}
