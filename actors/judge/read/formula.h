/* The spellings of a formula. Ours is Excel's: "=SUM(B2:B9,Costs!A1)". The caller frees results. */
#pragma once

#include "proto/memory.h"

/* From "of:=SUM([.B2:.B9];[$Costs.A1])". */
char *formula_from_odf(const char *text);

/* As it would be if it were copied that far down and right. */
char *formula_shift(const char *text, long rows, long columns);

/* Whether they differ at most in case, spaces, separators and the like. */
bool formula_same(const char *one, const char *other);
