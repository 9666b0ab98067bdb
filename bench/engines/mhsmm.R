# mhsmm. Its likelihood comes only with smoothing.

runners <- function(job) {
  family <- families[[job$family]]
  model <- mhsmm::hmmspec(
    job$initial, job$transition, job$emission,
    function(x, j, model) family$density(x, model$parms.emission, j)
  )
  data <- structure(list(x = job$y, N = job$lengths), class = "hsmm.data")
  smooth <- function() stats::predict(model, data, method = "smoothed")
  update <- function(x, weights) family$update(x, weights, job$emission)
  list(
    loglik = runner(smooth, function(result) result$loglik),
    smooth = runner(smooth, function(result) result$p),
    decode = runner(function() stats::predict(model, data), function(result) result$s),
    em = runner(
      function() mhsmm::hmmfit(data, model, update, tol = 0, maxit = em_iterations),
      function(fit) fit$model$transition
    )
  )
}
