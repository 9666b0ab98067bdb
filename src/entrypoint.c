/* R enters here. Calling into the Rust archive is also what makes the linker keep it. */

void register_extendr_panic_hook(void);
void R_init_hmmkit_extendr(void *dll);

void R_init_hmmkit(void *dll) {
    register_extendr_panic_hook();
    R_init_hmmkit_extendr(dll);
}
