# Pieces that the print methods share.

say <- function(...) {
  cat(..., "\n", sep = "")
}

# Prints a matrix, or its corner if it is large. Only the corner is copied.
print_corner <- function(x, digits, are_probabilities = FALSE, most = c(12, 30), labels = NULL) {
  kept <- lapply(pmin(dim(x), most), seq_len)
  shown <- as.matrix(x[kept[[1]], kept[[2]], drop = FALSE])
  if (!is.null(labels)) {
    dimnames(shown) <- Map(`[`, labels, kept)
  }
  if (are_probabilities && all(shown >= 0 & shown <= 1)) {
    print(format_probabilities(shown, digits), quote = FALSE, right = TRUE)
  } else {
    print(shown, digits = digits)
  }
  if (any(dim(x) > most)) {
    say("(the corner of a ", big(nrow(x)), " x ", big(ncol(x)), " table)")
  }
}

# A tiny probability is not a structural zero, and must not look like one.
format_probabilities <- function(x, digits) {
  text <- formatC(x, digits = digits, format = "f")
  text[x == 0] <- "0"
  text[x > 0 & x < 0.5 * 10^-digits] <- paste0("<1e-", digits)
  text
}
