// A whole run of the Adam optimizer.
class Adam {
    static double[] adamSteps(double[][] gradients, double[] weights,
            double learningRate, double beta1, double beta2, double epsilon) {
        // Running averages of the gradient and of its square.
        double[] m = new double[weights.length];
        double[] v = new double[weights.length];

        for (int t = 1; t <= gradients.length; t++) {
            // The averages begin at zero, so early on they are too small by exactly these factors.
            double correction1 = 1 - Math.pow(beta1, t);
            double correction2 = 1 - Math.pow(beta2, t);

            for (int i = 0; i < weights.length; i++) {
                double g = gradients[t - 1][i];
                m[i] = beta1 * m[i] + (1 - beta1) * g;
                v[i] = beta2 * v[i] + (1 - beta2) * g * g;

                double mHat = m[i] / correction1;
                double vHat = v[i] / correction2;
                weights[i] -= learningRate * mHat / (Math.sqrt(vHat) + epsilon);
            }
        }
        return weights;
    }
}
