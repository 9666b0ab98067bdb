# seqHMM 2, where installed. It takes categorical sequences as the rows of a table.

runners <- function(job) {
  if (job$family != "categorical" || length(unique(job$lengths)) > 1) {
    return(NULL)
  }
  symbols <- seq_len(ncol(job$emission$prob))
  sequences <- TraMineR::seqdef(
    matrix(job$y, length(job$lengths), byrow = TRUE),
    alphabet = symbols, cpal = grDevices::rainbow(length(symbols))
  )
  model <- seqHMM::build_hmm(
    sequences,
    transition_probs = job$transition, emission_probs = job$emission$prob,
    initial_probs = job$initial
  )
  cores <- usable_cores()
  control <- list(maxeval = em_iterations, reltol = 0)
  list(
    loglik = runner(function() stats::logLik(model, threads = cores, log_space = FALSE)),
    smooth = runner(
      function() seqHMM::posterior_probs(model),
      function(long) do.call(cbind, split(long$probability, long$state))
    ),
    decode = runner(function() seqHMM::hidden_paths(model), function(long) as.integer(long$state)),
    em = runner(
      function() seqHMM::fit_model(model, control_em = control, threads = cores, log_space = FALSE),
      function(fit) fit$model$transition_probs
    )
  )
}
