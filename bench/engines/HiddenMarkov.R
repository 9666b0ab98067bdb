# HiddenMarkov. Its Fortran recursions take any densities, one sequence at a time. Its Viterbi and
# EM take one sequence of a built-in family.

recursion_runners <- function(job) {
  rows <- split(seq_len(NROW(job$y)), sequence_ids(job))
  each_sequence <- function(forward_only, summarise) {
    densities <- job_densities(job)
    pieces <- if (length(rows) == 1) list(densities) else lapply(rows, take_rows, y = densities)
    lapply(pieces, function(piece) {
      summarise(
        HiddenMarkov::forwardback.dthmm(job$transition, job$initial, piece, fwd.only = forward_only)
      )
    })
  }
  posterior <- function(result) exp(result$logalpha + result$logbeta - result$LL)
  list(
    loglik = runner(function() sum(unlist(each_sequence(TRUE, function(result) result$LL)))),
    smooth = runner(function() each_sequence(FALSE, posterior), bind_rows)
  )
}

model_runners <- function(job) {
  distribution <- switch(job$family, normal = "norm", poisson = "pois")
  if (is.null(distribution) || length(job$lengths) > 1) {
    return(NULL)
  }
  model <- HiddenMarkov::dthmm(job$y, job$transition, job$initial, distribution, job$emission)
  control <- HiddenMarkov::bwcontrol(em_iterations, tol = -Inf, prt = FALSE, posdiff = FALSE)
  list(
    decode = runner(function() HiddenMarkov::Viterbi(model)),
    em = runner(function() HiddenMarkov::BaumWelch(model, control), function(fit) fit$Pi)
  )
}

runners <- function(job) c(recursion_runners(job), model_runners(job))
