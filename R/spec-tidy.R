# A short cut for a plain model and bare numbers, which `src/rust/src/tidy.rs` reads as they are.

tidy_rules <- mget(
  c("format_version", "largest_number", "most_tabled_cells", "fewest_compressed_states"),
  inherits = TRUE
)
tidy_rules$families <- univariate_families

# `engine(spec)`, or NULL where the input needs more work or the engine fails. The general spec then
# converts the input, or explains the failure.
if_tidy <- function(model, data, id, threads, unknown, engine) {
  if (missing(model) || !is.list(model) || !is.null(id) || !identical(unknown, "error")) {
    return(NULL)
  }
  threads <- check_threads(threads)
  result <- engine(list(model = model, data = data, threads = threads, rules = tidy_rules))
  if (!inherits(result, "hmmkit_failure") || result$kind == "interrupted") checked(result)
}
