library(hmmkit)

# Three boxes of red and white balls. We see the colours drawn, but not the boxes they came from.
A <- rbind(c(0.5, 0.2, 0.3), c(0.3, 0.5, 0.2), c(0.2, 0.3, 0.5))
B <- cbind(red = c(0.5, 0.4, 0.7), white = c(0.5, 0.6, 0.3))
pi <- c(0.2, 0.4, 0.4)
O <- c("red", "white", "red")

for (algorithm in list(hmm_forward, hmm_backward, hmm_viterbi)) {
  print(algorithm(A, B, pi, O))
  cat("\n")
}

# Two hidden states, learnt from the letters of the GPL-3 and nothing else.
licence <- readLines(file.path(R.home("share"), "licenses", "GPL-3"))
text <- strsplit(gsub("[^a-z]+", " ", tolower(paste(licence, collapse = " "))), "")[[1]]

set.seed(1)
seconds <- system.time(fit <- hmm_fit(text, n_states = 2))[["elapsed"]]
cat(sprintf(
  "Two states on the %d letters and spaces of the GPL-3: log-likelihood %.2f, in %.2f s\n",
  length(text),
  fit$loglik,
  seconds
))

prob <- fit$emission$prob
favoured_by <- split(sub(" ", "(space)", colnames(prob)), max.col(t(prob), "first"))
for (symbols in favoured_by) {
  cat(if ("e" %in% symbols) "Vowel state:    " else "Consonant state:", symbols, "\n")
}
