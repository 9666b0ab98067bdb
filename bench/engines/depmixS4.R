# depmixS4. Its model holds the densities, and building it is off the clock, which favours it.

runners <- function(job) {
  n_symbols <- NCOL(job$emission$prob)
  # It keeps a T x N x N array, and for every state a T x symbols table.
  doubles <- as.numeric(NROW(job$y)) * job$n_states * max(job$n_states, n_symbols)
  if (is.null(depmix_family(job$family)) || doubles > 5e7) {
    return(NULL)
  }
  # Indicator columns keep the symbols that the data lack, which a factor would lose.
  y <- if (job$family == "categorical") I(1 * outer(job$y, seq_len(n_symbols), "==")) else job$y
  model <- depmix_model(job, data.frame(y = y))
  list(
    loglik = runner(function() depmixS4::logLik(model)),
    smooth = runner(function() depmixS4::forwardbackward(model), function(result) result$gamma),
    decode = runner(function() depmixS4::viterbi(model), function(result) result$state),
    em = runner(
      # It counts iterations from zero.
      function() depmix_fit(model, maxit = em_iterations - 1, tol = 0, random.start = FALSE),
      function(fit) t(fit@trDens[1, , ])
    )
  )
}
