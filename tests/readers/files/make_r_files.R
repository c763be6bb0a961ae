# Writes the R fixtures in this folder: Rscript make_r_files.R (needs Biobase).
suppressMessages(library(Biobase))
ids <- c("1-a", "2-b", "3-c", "4-d")
m <- matrix(c(1:11, NA), 3, dimnames = list(c("TP53", "NA", "MYC"), ids))
pheno <- data.frame(months = c(5.5, 10, NA, 20), status = factor(c("dead", "alive", "dead", "dead")),
                    grade = c(1L, NA, 2L, 3L), row.names = ids)
eset <- ExpressionSet(m / 2, AnnotatedDataFrame(pheno))
doubled <- ExpressionSet(m * 2, AnnotatedDataFrame(pheno))
saveRDS(eset, "eset.rds")
save(eset, doubled, file = "two_esets.rda", compress = "bzip2")
study <- list(counts = m, clinical = cbind(id = ids, data.frame(pheno, row.names = NULL))[4:1, ])
note <- "not a table"
save(study, note, file = "list.RData", compress = "xz")
write.table(data.frame(m / 2), "write_table.txt")
write.csv2(m / 2, "write_csv2.csv")
write.table(pheno, "write_table_clinical.txt", sep = "\t")
