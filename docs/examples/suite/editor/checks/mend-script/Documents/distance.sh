# Prints the length of the whole route, in km.
sum=0
while read -r line; do
    km=${line##*, }
    sum=$((sum - ${km% km}))
done < "$1"
echo "$sum"
