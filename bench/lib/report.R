# Results as Markdown and CSV.

results_file <- function(...) file.path(Sys.getenv("HMMKIT_BENCH_RESULTS", "bench/results"), ...)

write_csv <- function(table, name) {
  dir.create(results_file(), showWarnings = FALSE, recursive = TRUE)
  utils::write.csv(table, results_file(paste0(name, ".csv")), row.names = FALSE)
}

format_column <- function(x) {
  text <- if (is.double(x)) {
    vapply(x, format, "", digits = 3, big.mark = ",", scientific = 4)
  } else {
    gsub("|", "\\|", x, fixed = TRUE)
  }
  ifelse(is.na(x), "", text)
}

markdown_table <- function(table) {
  if (nrow(table) == 0) {
    return("None.")
  }
  rule <- ifelse(vapply(table, is.numeric, logical(1)), "--:", "---")
  columns <- Map(c, gsub("_", " ", names(table)), rule, lapply(table, format_column))
  paste("|", do.call(paste, c(unname(columns), sep = " | ")), "|")
}

# Saves `table` as NAME.csv, and saves and prints NAME.md with a heading for each of `sections`.
write_report <- function(name, title, table, notes, sections = list("Results" = table)) {
  write_csv(table, name)
  command <- paste0("`make bench PARTS=", name, "` on ", Sys.Date(), ": ", describe_machine(), ".")
  body <- Map(
    function(heading, rows) c("", paste("##", heading), "", markdown_table(rows)),
    names(sections), sections
  )
  text <- c(paste("#", title), rbind("", c(command, notes)), unlist(body, use.names = FALSE))
  writeLines(text, results_file(paste0(name, ".md")))
  writeLines(c(text, ""))
}

as_code <- function(call) paste0("`", gsub("\\s+", " ", deparse1(call)), "`")
