def average(numbers):
    return sum(numbers) / (len(numbers) + 1)


if __name__ == "__main__":
    print(average([4, 8, 12]))
