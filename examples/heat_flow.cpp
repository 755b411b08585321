// Heat flow on a mesh, with a dense coupling between its boundary nodes.
// It needs Eigen: g++ -O2 -g -mavx2 -mfma -I/usr/include/eigen3 heat_flow.cpp -o heat_flow
#include <Eigen/Dense>
#include <Eigen/Sparse>
#include <iostream>
#include <vector>

using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

__attribute__((noinline)) Sparse assemble(int side)
{
	std::vector<Eigen::Triplet<double>> entries;
	for (int i = 0; i < side * side; i++) {
		entries.emplace_back(i, i, 4.1);
		for (int j : {i - side, i - 1, i + 1, i + side})
			if (j >= 0 && j < side * side)
				entries.emplace_back(i, j, -1);
	}
	Sparse matrix(side * side, side * side);
	matrix.setFromTriplets(entries.begin(), entries.end());
	return matrix;
}

__attribute__((noinline)) Eigen::VectorXd solve(const Sparse &A, const Eigen::VectorXd &b)
{
	Eigen::VectorXd x = Eigen::VectorXd::Zero(b.size()), r = b, p = b, q(b.size());
	double rho = r.squaredNorm();
	for (int step = 0; step < 60; step++) {
		q.noalias() = A * p;
		double alpha = rho / p.dot(q), last = rho;
		x += alpha * p;
		r -= alpha * q;
		rho = r.squaredNorm();
		p = r + rho / last * p;
	}
	return x;
}

__attribute__((noinline)) double couple(int nodes)
{
	Eigen::MatrixXd view = Eigen::MatrixXd::Random(nodes, nodes);
	Eigen::MatrixXd exchange = view * view.transpose();
	Eigen::VectorXd flux = exchange.partialPivLu().solve(Eigen::VectorXd::Ones(nodes));
	return flux.sum();
}

int main()
{
	Sparse A = assemble(1400);
	Eigen::VectorXd heat = solve(A, Eigen::VectorXd::Ones(A.rows()));
	std::cout << heat.sum() + couple(1900) << "\n";
}
