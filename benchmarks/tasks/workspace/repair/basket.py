class Basket:
    def __init__(self):
        self.counts = {}

    def add(self, item, count=1):
        self.counts[item] = count

    def size(self):
        return sum(self.counts.values())
