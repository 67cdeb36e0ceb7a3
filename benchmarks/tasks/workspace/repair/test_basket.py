import unittest

from basket import Basket


class BasketTest(unittest.TestCase):
    def test_adding_twice(self):
        basket = Basket()
        basket.add("fig", 2)
        basket.add("fig", 3)
        basket.add("lime")
        self.assertEqual(basket.size(), 6)


if __name__ == "__main__":
    unittest.main()
