#' @section Options:
#' * `hmmkit.threads`: the default for every `threads` argument. If it is not set, hmmkit uses the
#'   cores that the process, its container and its batch scheduler allow, and at most two under
#'   `R CMD check`. The thread count never changes a result.
#' * The environment variable `HMMKIT_SIMD` (`"avx512"`, `"avx2"` or `"portable"`), read once,
#'   picks an instruction set other than the best that the processor has.
#'
#' @section Conditions:
#' Errors have class `hmmkit_error`, and one of the subclasses `hmmkit_error_argument`,
#' `hmmkit_error_model`, `hmmkit_error_data`, `hmmkit_error_impossible`, `hmmkit_error_fit`,
#' `hmmkit_error_memory`, `hmmkit_error_format` and `hmmkit_error_cluster`. Warnings have class
#' `hmmkit_warning`, and messages `hmmkit_message`.
#'
#' @section Limits:
#' One call takes up to 2^31 - 1 rows. A dense transition matrix may have up to 20,000 states, and
#' automatic starts up to 1,000; use a sparse matrix for more. Standard errors are computed for up
#' to 2,000 free parameters. A result that does not fit in memory is an error that gives its size.
#'
#' @keywords internal
#' @importFrom rlang %||%
#' @importFrom stats coef fitted logLik nobs predict residuals simulate update vcov
"_PACKAGE"

# The version of the lists that models, fits and streams are saved as.
format_version <- 1L

# What must outlive a call: an interrupted fit, and a cluster worker's data.
the <- new.env(parent = emptyenv())
