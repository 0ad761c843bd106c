#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>
using namespace std;

tuple<vector<vector<double>>, vector<long long>> row_softmax(vector<vector<double>> x, double temperature) {
    vector<long long> winners;
    for (auto &row : x) {
        winners.push_back(max_element(row.begin(), row.end()) - row.begin());
        double top = row[winners.back()], sum = 0;
        for (double &p : row) sum += p = exp((p - top) / temperature);
        for (double &p : row) p /= sum;
    }
    return {x, winners};
}
