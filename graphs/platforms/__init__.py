"""What the exports of selling platforms hold, as tables of data. The report and the desk both read them."""
