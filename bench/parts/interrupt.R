# How long a real signal takes to stop calls that would run for many seconds.

interrupted_calls <- alist(
  hmm_loglik(many_states, y), hmm_smooth(many_states, y[seq_len(n / 20)]),
  hmm_decode(many_states, y), hmm_loglik(ring$model, y), hmm_best_paths(few_states, y, k = 8),
  hmm_fit(few_states, y, method = "em", max_iter = 1e6, tol = 0), hmm_fit(y, n_states = 30)
)

interrupt_inputs <- alist(
  y = sample.int(16, n, replace = TRUE),
  few_states = hmmkit_model(new_job("categorical", 8, 10, width = 16)),
  many_states = hmmkit_model(new_job("categorical", 1000, 10, width = 16)),
  ring = ring_inputs(1e4, 10)
)

stopping_ms <- function(call, n, delay = 0.5) {
  result <- in_child(function() {
    inputs <- lazy_inputs(interrupt_inputs, n)
    mget(intersect(all.vars(call), names(inputs)), inputs)
    sent <- tempfile()
    signal <- sprintf("sleep %s; date +%%s.%%N >%s; kill -INT %s", delay, sent, Sys.getpid())
    system2("sh", c("-c", shQuote(signal)), wait = FALSE)
    stopped <- tryCatch(
      {
        eval(call, inputs)
        stop("it finished before the signal")
      },
      interrupt = function(condition) as.numeric(Sys.time())
    )
    list(ms = 1e3 * (stopped - as.numeric(readLines(sent))))
  })
  data.frame(
    call = as_code(call), rows = count_text(n), ms = or_na(result$ms), problem = result$problem
  )
}

bench_interrupt <- function() {
  set.seed(1)
  table <- bind_rows(lapply(c(1.5e6, 1.5e7), function(n) {
    bind_rows(lapply(interrupted_calls, stopping_ms, n = n))
  }))
  write_report("interrupt", "Interrupts", table, "From SIGINT to R's handler, half a second in.")
  all(table$problem == "")
}
