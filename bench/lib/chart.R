# The grid's ratios as a bar chart.

save_ratio_chart <- function(table, path) {
  .data <- ggplot2::.data
  table$shape <- factor(table$shape, rev(unique(table$shape)))
  table$operation <- factor(table$operation, operations)
  chart <- ggplot2::ggplot(table, ggplot2::aes(.data$ratio, .data$shape)) +
    ggplot2::geom_col(fill = "#2b6a99", width = 0.7) +
    ggplot2::geom_text(
      ggplot2::aes(label = paste0(format_column(signif(.data$ratio, 2)), "\u00d7")),
      hjust = -0.15, size = 3.2
    ) +
    ggplot2::facet_wrap("operation", nrow = 1) +
    ggplot2::scale_x_continuous(breaks = NULL, expand = ggplot2::expansion(c(0, 0.35))) +
    ggplot2::scale_y_discrete(labels = function(shape) sub(": ", "\n", shape)) +
    ggplot2::labs(
      title = "hmmkit's speed as a multiple of the fastest peer's",
      subtitle = sprintf("Geometric mean: %.1f\u00d7", geometric_mean(table$ratio)),
      caption = describe_machine(), x = NULL, y = NULL
    ) +
    ggplot2::theme_minimal() +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(), plot.title.position = "plot",
      strip.text = ggplot2::element_text(face = "bold", hjust = 0)
    )
  ggplot2::ggsave(path, chart, width = 9, height = 4, dpi = 150, bg = "white")
}
