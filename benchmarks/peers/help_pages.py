"""The help pages of the support desk, by title: a customer's question, and the text that answers it."""

PAGES = {
    "Returns": (
        "How long do I have to send something back?",
        "You can send most items back within 30 days of delivery, as long as they are unused and in their original "
        "packaging. We email you a prepaid label, so the return costs you nothing. Personalised goods and opened "
        "cosmetics can be returned only if they are faulty.",
    ),
    "Delivery costs": (
        "What do you charge for delivery, and is there an express option?",
        "Standard delivery costs $4.95 and takes three to five working days, and it is free on orders over $60. "
        "Express delivery costs $12.95 and arrives on the next working day if you order before 2 pm. Furniture comes "
        "with a separate carrier, who will call you to agree on a day.",
    ),
    "Delivery abroad": (
        "Do you ship abroad? I would like to send a present to Canada.",
        "We ship to Canada, the United Kingdom and the European Union, which takes seven to twelve working days. "
        "Duties and taxes are worked out at the checkout, so there is nothing more to pay at the door. Furniture and "
        "anything with a battery cannot be sent abroad.",
    ),
    "Payment": (
        "Which ways to pay do you accept?",
        "We accept all major credit and debit cards, PayPal and our own gift cards. On orders over $100 you can also "
        "pay in three monthly instalments, with no interest. Your card is charged when the parcel leaves our "
        "warehouse, not when you place the order.",
    ),
    "Warranty": (
        "Is there a warranty if something breaks after a few months?",
        "Everything we sell has a warranty of two years against faults in materials and workmanship. Send us a photo "
        "of the fault, and we will repair or replace the item, or refund it if neither is possible. The warranty does "
        "not cover normal wear or accidental damage.",
    ),
    "Missed deliveries": (
        "What happens if nobody is at home when the courier comes?",
        "If nobody is at home, the courier tries a neighbour or a safe place that you have named. Otherwise the parcel "
        "goes to the nearest pickup point, where it waits for seven days. After that it comes back to us, and we "
        "refund the order without the cost of delivery.",
    ),
}
