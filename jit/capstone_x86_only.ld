/* Capstone's tables for other processors would cost the host 75,000 relocations at start-up.
   Defining their entry points here keeps them out of the link. */
HIDDEN(AArch64_global_init = 0); HIDDEN(AArch64_option = 0);
HIDDEN(ARM_global_init = 0); HIDDEN(ARM_option = 0);
HIDDEN(EVM_global_init = 0); HIDDEN(EVM_option = 0);
HIDDEN(M680X_global_init = 0); HIDDEN(M680X_option = 0);
HIDDEN(M68K_global_init = 0); HIDDEN(M68K_option = 0);
HIDDEN(Mips_global_init = 0); HIDDEN(Mips_option = 0);
HIDDEN(PPC_global_init = 0); HIDDEN(PPC_option = 0);
HIDDEN(Sparc_global_init = 0); HIDDEN(Sparc_option = 0);
HIDDEN(SystemZ_global_init = 0); HIDDEN(SystemZ_option = 0);
HIDDEN(TMS320C64x_global_init = 0); HIDDEN(TMS320C64x_option = 0);
HIDDEN(XCore_global_init = 0); HIDDEN(XCore_option = 0);
