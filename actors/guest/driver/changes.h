/* The method `changes`: the files of the home that differ from the seed. */
#pragma once

void changes_open(void);
