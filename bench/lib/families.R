# The emission families that the peers share with hmmkit, in plain R. Parameters are named as the
# arguments of hmmkit's emit_*() functions. `width` counts symbols, or a normal's dimensions.

random_rows <- function(n_rows, n_columns) {
  weights <- matrix(stats::rexp(n_rows * n_columns), n_rows)
  weights / rowSums(weights)
}

weighted_means <- function(y, weights) colSums(weights * y) / colSums(weights)

families <- list(
  categorical = list(
    parameters = function(n_states, width) list(prob = random_rows(n_states, width)),
    draw = function(n, emission, j) sample.int(ncol(emission$prob), n, TRUE, emission$prob[j, ]),
    density = function(y, emission, j) emission$prob[j, ][y],
    update = function(y, weights, emission) {
      prob <- 0 * emission$prob
      prob[, sort(unique(y))] <- t(rowsum(weights, y))
      list(prob = prob / rowSums(prob))
    }
  ),
  normal = list(
    parameters = function(n_states, width) {
      # Neighbours overlap, and the whole range stays narrow enough for no density to underflow.
      list(mean = seq_len(n_states) * min(2, 20 / n_states), sd = stats::runif(n_states, 0.8, 1.2))
    },
    draw = function(n, emission, j) stats::rnorm(n, emission$mean[j], emission$sd[j]),
    density = function(y, emission, j) stats::dnorm(y, emission$mean[j], emission$sd[j]),
    update = function(y, weights, emission) {
      mean <- weighted_means(y, weights)
      list(mean = mean, sd = sqrt(weighted_means(y^2, weights) - mean^2))
    }
  ),
  poisson = list(
    parameters = function(n_states, width) list(lambda = seq(1, 7, length.out = n_states)^2),
    draw = function(n, emission, j) stats::rpois(n, emission$lambda[j]),
    density = function(y, emission, j) stats::dpois(y, emission$lambda[j]),
    update = function(y, weights, emission) list(lambda = weighted_means(y, weights))
  ),
  mvnormal = list(
    parameters = function(n_states, width) {
      sigma <- function() diag(0.5, width) + crossprod(random_rows(width, width))
      list(
        mean = matrix(stats::rnorm(n_states * width, sd = 1.5), n_states),
        sigma = replicate(n_states, sigma(), simplify = FALSE)
      )
    },
    draw = function(n, emission, j) {
      noise <- matrix(stats::rnorm(n * ncol(emission$mean)), n) %*% chol(emission$sigma[[j]])
      sweep(noise, 2, emission$mean[j, ], "+")
    },
    density = function(y, emission, j) {
      sigma <- emission$sigma[[j]]
      exp(-stats::mahalanobis(y, emission$mean[j, ], sigma) / 2) / sqrt(det(2 * pi * sigma))
    },
    update = function(y, weights, emission) {
      fits <- apply(weights, 2, function(weight) stats::cov.wt(y, weight, method = "ML"))
      list(mean = t(sapply(fits, `[[`, "center")), sigma = lapply(fits, `[[`, "cov"))
    }
  )
)
