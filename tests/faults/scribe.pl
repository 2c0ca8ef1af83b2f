# Writes the folder that errands save, copy and reset. edition.c reads it back.
#
#   scribe.pl once FOLDER EDITION   writes that edition
#   scribe.pl in-place FOLDER       writes one edition over another, for ever
#   scribe.pl by-rename FOLDER      the same, but it replaces each file in one step
#   scribe.pl app                   is an app that takes a moment to end
#
# It needs only perl-base, which every base has.
use strict;
use warnings;

my ($mode, $folder, $edition) = @ARGV;
my @files = (
    (map { [sprintf("a/%03d", $_), 1] } 0 .. 99),
    ["big", 2048],
    (map { [sprintf("z/%03d", $_), 1] } 0 .. 99),
);

sub rest { select undef, undef, undef, shift }

# Each block of 4 KiB tells its edition, its place among all blocks, and its file.
sub write_edition {
    my $serial = 0;
    for (@files) {
        my ($name, $blocks) = @$_;
        my $path = $mode eq "by-rename" ? "$folder/../../unfinished" : "$folder/$name";
        open my $file, $mode eq "in-place" ? "+<" : ">", $path or die "$path: $!\n";
        for (1 .. $blocks) {
            my $block = sprintf("%07d %07d %-15s\n", $edition, $serial++, $name) x 128;
            syswrite $file, $block or die "$path: $!\n";
        }
        rename $path, "$folder/$name" if $mode eq "by-rename";
    }
}

if ($mode eq "app") {
    $SIG{TERM} = sub { $0 = "scribe.pl ending"; rest 0.3; exit };
    rest 60 while 1;
} elsif ($mode eq "once") {
    mkdir for $folder =~ s{/[^/]*$}{}r, $folder, "$folder/a", "$folder/z";
    write_edition;
} else {
    for ($edition = 100; ; $edition++) { write_edition; rest 0.002 }
}
