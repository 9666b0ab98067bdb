# seqHMM 2, where installed. It takes categorical sequences as the rows of a table, which is built
# off the clock. Only its likelihood and EM have threads, a sequence to each, and a scaling mode.

cores <- usable_cores()
data.table::setDTthreads(cores)

seqhmm_model <- function(job) {
  symbols <- seq_len(ncol(job$emission$prob))
  padded <- matrix(NA_integer_, length(job$lengths), max(job$lengths))
  padded[cbind(sequence_ids(job), sequence(job$lengths))] <- job$y
  seqHMM::build_hmm(
    TraMineR::seqdef(padded, alphabet = symbols, cnames = seq_len(ncol(padded))),
    transition_probs = job$transition, emission_probs = job$emission$prob,
    initial_probs = job$initial, state_names = as.character(seq_len(job$n_states))
  )
}

runners <- function(job) {
  if (job$family != "categorical") {
    return(NULL)
  }
  model <- seqhmm_model(job)
  threads <- min(cores, length(job$lengths))
  control <- list(maxeval = em_iterations, reltol = 0)
  posteriors <- function(long) {
    observed <- long$time <= job$lengths[long$id]
    matrix(long$probability[observed], ncol = job$n_states, byrow = TRUE)
  }
  offered <- list(
    loglik = runner(function() stats::logLik(model, threads = threads, log_space = FALSE)),
    smooth = runner(function() seqHMM::posterior_probs(model), posteriors),
    decode = runner(
      function() seqHMM::hidden_paths(model),
      function(long) as.integer(as.character(long$state))
    ),
    em = runner(
      function() {
        seqHMM::fit_model(model, control_em = control, threads = threads, log_space = FALSE)
      },
      function(fit) fit$model$transition_probs
    )
  )
  # The chain runs on through a short sequence's padding, which changes paths and EM's counts.
  if (length(unique(job$lengths)) > 1) offered[c("loglik", "smooth")] else offered
}
