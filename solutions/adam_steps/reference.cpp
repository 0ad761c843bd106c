// A whole run of the Adam optimizer.
#include <cmath>
#include <cstddef>
#include <vector>

std::vector<double> adam_steps(const std::vector<std::vector<double>>& gradients, std::vector<double> weights,
                               double learning_rate, double beta1, double beta2, double epsilon) {
    // Running averages of the gradient and of its square.
    std::vector<double> m(weights.size()), v(weights.size());

    for (std::size_t t = 1; t <= gradients.size(); t++) {
        // The averages begin at zero, so early on they are too small by exactly these factors.
        double correction1 = 1 - std::pow(beta1, t);
        double correction2 = 1 - std::pow(beta2, t);

        for (std::size_t i = 0; i < weights.size(); i++) {
            double g = gradients[t - 1][i];
            m[i] = beta1 * m[i] + (1 - beta1) * g;
            v[i] = beta2 * v[i] + (1 - beta2) * g * g;

            double m_hat = m[i] / correction1;
            double v_hat = v[i] / correction2;
            weights[i] -= learning_rate * m_hat / (std::sqrt(v_hat) + epsilon);
        }
    }
    return weights;
}
