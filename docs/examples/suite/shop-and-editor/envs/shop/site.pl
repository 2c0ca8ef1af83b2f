# A seed shop on loopback. Its orders are the lines of ~/Shop/orders.csv, read anew for each request.
use strict;
use warnings;
use IO::Socket::INET;

my $orders_file = "$ENV{HOME}/Shop/orders.csv";
my @catalogue = (
    ['Basil', '1.80', 'April'],     ['Fennel', '2.10', 'May'],
    ['Marigold', '1.25', 'March'],  ['Radish', '0.95', 'March'],
    ['Sweet pea', '2.60', 'October'],
);

sub escaped { return $_[0] =~ s/([&<>"])/'&#' . ord($1) . ';'/ger }
sub row { return '<tr>' . join('', map {"<td>$_</td>"} @_) . '</tr>' }

sub read_lines {
    open my $file, '<', $orders_file or return;
    chomp(my @lines = <$file>);
    return @lines;
}

sub write_lines {
    open my $file, '>', "$orders_file.new" or die "$orders_file.new: $!";
    print $file map {"$_\n"} @_;
    close $file or die "$orders_file.new: $!";
    rename "$orders_file.new", $orders_file or die "$orders_file: $!";
}

sub orders_page {
    my (undef, @orders) = read_lines();
    my $rows = '';
    for my $number (1 .. @orders) {
        my $cancel = "<form method=post action=/cancel><button name=order value=$number>Cancel</button></form>";
        $rows .= row((map { escaped($_) } split /,/, $orders[$number - 1]), $cancel);
    }
    my $options = join '', map {"<option>$_->[0]</option>"} @catalogue;
    return 'Seed shop', <<"END";
<form method=post action=/order autocomplete=off>
<label>Plant <select name=plant>$options</select></label>
<label>Packets <input name=packets type=number min=1 max=99 required></label>
<label><input type=radio name=delivery value=post checked> By post</label>
<label><input type=radio name=delivery value=collect> Collect</label>
<button>Order</button></form>
<h2>Your orders</h2><table><tr><th>Plant<th>Packets<th>Delivery<th></tr>$rows</table>
END
}

sub catalogue_page {
    my $rows = join '', map { row(@$_) } @catalogue;
    return 'Catalogue', "<table><tr><th>Plant<th>Price of a packet<th>Sow from</tr>$rows</table>";
}

sub delivery_page {
    return 'Delivery terms', '<p>Orders by post arrive within four days. Others are kept for a week.</p>';
}

sub place_order {
    my %form = (plant => '', packets => '', delivery => '', @_);
    return 0 unless grep { $_->[0] eq $form{plant} } @catalogue;
    return 0 unless $form{packets} =~ /\A0*([1-9][0-9]?)\z/;
    my $packets = $1;
    return 0 unless $form{delivery} =~ /\A(post|collect)\z/;
    write_lines(read_lines(), "$form{plant},$packets,$form{delivery}");
    return 1;
}

sub cancel_order {
    my %form = (order => '', @_);
    my @lines = read_lines();
    return 0 unless $form{order} =~ /\A[1-9][0-9]*\z/ && $form{order} < @lines;
    splice @lines, $form{order}, 1;
    write_lines(@lines);
    return 1;
}

my %pages = ('/' => \&orders_page, '/catalogue' => \&catalogue_page, '/delivery' => \&delivery_page);
my %forms = ('/order' => \&place_order, '/cancel' => \&cancel_order);

sub answer {
    my ($method, $path, $body) = @_;
    if ($method eq 'POST' && $forms{$path}) {
        my @form = map { tr/+/ /r } $body =~ /([^&=]+)=([^&]*)/g;
        return $forms{$path}->(@form) ? ("303 See Other\r\nLocation: /", '') : ('400 Bad Request', 'Refused.');
    }
    return '404 Not Found', 'No such page.' unless $pages{$path};
    my ($title, $content) = $pages{$path}->();
    return '200 OK', <<"END";
<!doctype html><html lang=en><title>$title</title>
<style>body { font: 16px sans-serif; margin: 24px } td, th { padding: 6px 16px; text-align: left }
a, label { margin-right: 16px }</style>
<nav><a href=/>Orders</a><a href=/catalogue>Catalogue</a><a href=/delivery>Delivery</a></nav>
<h1>$title</h1>$content
END
}

sub serve {
    my ($client) = @_;
    local $/ = "\r\n\r\n";
    my $head = <$client> // return;
    $/ = "\n";
    my ($method, $path) = $head =~ /\A(\w+) ([^ ?]+)/ or return;
    read $client, my $body, $head =~ /^Content-Length: (\d{1,4})\r$/im ? $1 : 0;
    my ($status, $page) = answer($method, $path, $body // '');
    print $client "HTTP/1.0 $status\r\nContent-Type: text/html; charset=utf-8\r\n",
        "Cache-Control: no-store\r\n\r\n$page";
}

# A browser opens connections that it may never use, so each has a process of its own.
$SIG{CHLD} = 'IGNORE';
my $listener = IO::Socket::INET->new(LocalAddr => '127.0.0.1:8080', Listen => 16, ReuseAddr => 1)
    or die "listen: $!";
while (1) {
    my $client = $listener->accept or next;
    next if fork // 1;
    close $listener;
    serve($client);
    exit;
}
